"""The API server. Every request, from a socket or from a controller, goes through `server.ApiServer`."""
