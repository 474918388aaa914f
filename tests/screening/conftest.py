import pytest

import bayesift as bs
from tests.accounts import checked_accounts


@pytest.fixture(scope="session")
def accounts():
    return checked_accounts()


@pytest.fixture(scope="session")
def screener(accounts):
    return bs.Screener.train(accounts, id="account")
