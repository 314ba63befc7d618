"""Scenes and their pixels."""
