import pytest

pytest.register_assert_rewrite("conformance.harness")
pytest_plugins = ["tests.support.fixtures", "conformance.harness.plugin"]
