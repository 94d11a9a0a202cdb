"""The conformance kit: cases, R's answers, the comparison, and why results differ."""
