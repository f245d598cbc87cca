"""From a request to a list: filters, candidates, scores, then re-ranking."""
