"""The subresources whose request or response body is not the object itself."""
