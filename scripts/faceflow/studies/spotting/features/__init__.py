"""The features that the spotting study extracts from each recording."""
