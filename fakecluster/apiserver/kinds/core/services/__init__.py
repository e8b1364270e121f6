"""Services: their strategy, their validation, and the allocation of cluster IPs and node ports."""
