"""The page, and the routes under /api/page that only it calls."""
