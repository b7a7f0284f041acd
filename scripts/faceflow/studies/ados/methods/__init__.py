"""The classifiers of participants, and the network that supplies the `paper` method's features."""
