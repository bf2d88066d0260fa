import pytest

from simfw import fieldii


@pytest.fixture(autouse=True)
def fresh_session():
    fieldii.field_init()
