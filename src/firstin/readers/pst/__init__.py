"""Outlook stores and messages."""
