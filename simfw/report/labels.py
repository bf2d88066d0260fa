"""What figures and tables call the methods and the metrics."""

NAMES = {name: name.upper() for name in ("das", "cf", "pcf", "gcf", "dmas", "slsc", "mv", "loc")} | {
    "s_das": "S-DAS",
    "eigenspace_mv": "Eigenspace MV",
    "compounding": "Compounding",
    "smoothed_das": "Smoothed DAS",
}
METRICS = {"contrast_db": "C (dB)", "cnr": "CNR", "gcnr": "gCNR"}


def name_of(method: str) -> str:
    return NAMES.get(method, method)
