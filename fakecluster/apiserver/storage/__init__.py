"""Objects, revisions and the event log. It knows no kind and no HTTP. As `k8s.io/apiserver/pkg/storage`."""
