"""The pytest plug-in: one test for each case.

pytest examples/python/test_port.py
"""

import numpy as np
import pytest


def my_lm(request):
    return {"coefficients": np.linalg.lstsq(request["x"], request["y"], rcond=None)[0]}


@pytest.mark.pyprincomp(cases="lm/*")
def test_my_lm_matches_r(r_case):
    r_case.check(my_lm)
