"""Writes all the generated files into the folder that is its one argument."""

import sys
from pathlib import Path

import c_faces
import cublas
import drop_in
import flat
import fortran
import rocblas_extras

NOTICE = "Generated from api/table.py. Do not edit."


def main(folder: Path) -> None:
    c_api = [*c_faces.functions(c_faces.C_API)]
    rocblas = [*c_faces.functions(c_faces.ROCBLAS), *rocblas_extras.functions()]
    files = {
        "flat_routines.hpp": flat.header(),
        "flat_routines.cpp": flat.source(),
        "catalog_entries.cpp": flat.catalog(),
        "include/heddle/routines.h": c_faces.header(c_api),
        "c_routines.cpp": c_faces.source(c_api, "faces/c/forward.hpp"),
        "compat/rocblas/routines.h": c_faces.header(rocblas),
        "rocblas_routines.cpp": c_faces.source(rocblas, "faces/rocblas/forward.hpp"),
        "blas_symbols.cpp": drop_in.source(),
        "cublas_symbols.cpp": cublas.source(),
        "heddle_interfaces.inc": fortran.interfaces(),
        "heddle_bodies.inc": fortran.bodies(),
    }
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text((f"! {NOTICE}" if path.suffix == ".inc" else f"/* {NOTICE} */") + "\n\n" + text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
