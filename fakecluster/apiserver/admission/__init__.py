"""The admission plugins that act on pods by default, and the kinds that configure them."""
