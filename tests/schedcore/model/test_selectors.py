from schedcore.model import selectors


def test_label_selectors():
    assert selectors.matches_labels({}, {})
    assert not selectors.matches_labels(None, {})
    selector = {"matchLabels": {"a": "1"}, "matchExpressions": [{"key": "b", "operator": "DoesNotExist"}]}
    assert [selectors.matches_labels(selector, labels) for labels in ({"a": "1"}, {"a": "1", "b": ""}, {})] == [1, 0, 0]


def test_node_selectors():
    by_name = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["a"]}]}
    by_size = {"matchExpressions": [{"key": "size", "operator": "Gt", "values": ["9"]}]}
    selector = {"nodeSelectorTerms": [{}, by_name, by_size]}
    nodes = [("a", {}), ("b", {"size": "10"}), ("b", {"size": "9"}), ("b", {"size": "big"})]
    assert [selectors.matches_node(selector, *node) for node in nodes] == [True, True, False, False]
