"""Objects, revisions and the event log. It knows no kind and no HTTP."""
