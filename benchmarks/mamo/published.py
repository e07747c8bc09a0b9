"""The rows of the MAMO paper's Tables 2 to 6, with their published mean MRR in percent on FB15k-237."""

INNER_RATES = (0.004, 0.008, 0.016, 0.03, 0.05, 0.1, 0.2)

# (setting, backbone) -> method -> mean MRR. "control" is MAMO(Output) at an inner rate of 0, which the paper lacks.
TABLES = {
    ("multi-hop", "logice"): {
        "none": 10.42,
        "maml": 10.18,
        "control": None,
        "root": 10.80,
        "leaf": 10.81,
        "input": 10.85,
        "output": 10.89,
    },
    ("epfo", "logice"): {
        "none": 17.70,
        "maml": 16.98,
        "control": None,
        "root": 18.41,
        "leaf": 18.41,
        "input": 18.46,
        "output": 18.67,
        "binary-output": 18.55,
    },
    ("epfo", "fuzzqe"): {"none": 18.04, "maml": 16.69, "control": None, "output": 19.21},
    ("epfo", "cone"): {"none": 14.49, "maml": 11.36, "control": None, "output": 17.23},
    ("efo1", "logice"): {
        "none": 12.12,
        "maml": 11.17,
        "control": None,
        "root": 12.73,
        "leaf": 12.74,
        "input": 12.68,
        "output": 12.82,
        "binary-input": 12.76,
        "binary-output": 12.84,
    },
}
