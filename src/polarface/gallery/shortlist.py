"""The few faces of a large gallery that are worth correlating."""

import numpy as np
from numpy.typing import NDArray


def nearest_codes(codes: NDArray[np.uint8], code: NDArray[np.uint8], count: int) -> list[int]:
    """Return the rows of the `count` codes nearest to `code` by Hamming distance, in row order."""
    import faiss  # slow to import, and small galleries never need it

    _, rows = faiss.knn_hamming(code[None], codes, min(count, len(codes)))
    return sorted(rows[0].tolist())
