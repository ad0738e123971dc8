"""One small pywordseg plugin of every kind."""
