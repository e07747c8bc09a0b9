"""The SPARQL 1.1 Protocol, over the facts and the predictions of the open model."""
