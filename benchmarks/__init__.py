"""Speed, memory and accuracy, beside R and the Python peers. Run `python -m benchmarks --help`."""
