"""Routes for classes."""

from app.ui.api.answers import new_router

router = new_router()
