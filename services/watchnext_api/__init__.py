"""The API service: answers with lists."""
