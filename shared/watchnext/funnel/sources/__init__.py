"""Sources propose candidates, and score any candidate that another source proposed."""
