"""Web pages, and the sites that publish them."""
