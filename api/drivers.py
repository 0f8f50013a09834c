"""LAPACK's routines that only the drop-in has, with the names by which it reads their arguments."""

from collections.abc import Iterator

SUBSET = "jobz range uplo n a lda vl vu il iu abstol found w z ldz"
VECTORS = "m n a lda s u ldu vt ldvt work lwork rwork"

#: Only the complex types have rwork and lrwork.
DRIVERS = {
    "syev": "jobz uplo n a lda w work lwork rwork info",
    "syevd": "jobz uplo n a lda w work lwork rwork lrwork iwork liwork info",
    "syevr": f"{SUBSET} isuppz work lwork rwork lrwork iwork liwork info",
    "syevx": f"{SUBSET} work lwork rwork iwork ifail info",
    "gesvd": f"jobu jobvt {VECTORS} info",
    "gesdd": f"jobz {VECTORS} iwork info",
    "gelsd": "m n nrhs a lda b ldb s rcond rank work lwork rwork iwork info",
    # The real types have integers in place of `more`, and the complex ones have reals.
    "gecon": "norm n a lda anorm rcond work more info",
    "pocon": "uplo n a lda anorm rcond work more info",
}


def drivers() -> Iterator[tuple[str, list[str]]]:
    """Each typed name, with its parameters."""
    for name, signature in DRIVERS.items():
        for letter in "sd":
            yield letter + name, [word for word in signature.split() if not word.endswith("rwork")]
        for letter in "cz":
            yield letter + name.replace("sy", "he"), signature.split()
