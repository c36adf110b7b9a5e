"""The browser view: routes, their guards, and the page in static/. It knows no bot."""
