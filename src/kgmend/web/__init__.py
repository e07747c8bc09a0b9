"""The workbench and the SPARQL endpoint. They present the Python API over HTTP."""
