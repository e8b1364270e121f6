"""The API server. As `k8s.io/apiserver`.

A client's request passes `transports` and `filters` to `server`, which routes it to one of the `endpoints`. A write
goes on through `registry`, which calls `admission` and the strategy in `kinds`, and ends in `storage`.
"""
