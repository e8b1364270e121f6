import pytest

pytest.register_assert_rewrite(
    "tests.support.rest", "tests.support.scheduling", "tests.fakecluster.controllers.support"
)
