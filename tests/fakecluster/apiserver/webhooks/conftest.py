import pytest

from tests.support.webhooks import WebhookServer


@pytest.fixture
def hooks():
    with WebhookServer() as server:
        yield server
