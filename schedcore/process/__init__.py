"""What a program needs around its work: its command line, logs, health, metrics and HTTP server."""
