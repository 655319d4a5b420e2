"""Asking models: prompts, requests, and the search tool."""
