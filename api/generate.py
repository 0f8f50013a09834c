"""Writes all the generated files into the folder that is its one argument."""

import sys
from pathlib import Path

import c_faces
import cublas
import drop_in
import flat
import fortran
import hipblas
import rocblas_extras
import rocblas_table
import rocsolver
from table import ROUTINES

NOTICE = "Generated from api/table.py. Do not edit."


def main(folder: Path) -> None:
    c_api = [*c_faces.functions(c_faces.C_API, ROUTINES)]
    in_rocblas = [routine for routine in ROUTINES if routine.in_rocblas] + rocblas_table.BLAS
    rocblas = [*c_faces.functions(c_faces.ROCBLAS, in_rocblas), *rocblas_extras.functions()]
    solvers = [*rocsolver.functions()]
    files = {
        "flat_routines.hpp": flat.header(),
        "flat_routines.cpp": flat.source(ROUTINES, "heddle/blas.hpp", "heddle/lapack.hpp"),
        "rocblas_only_routines.cpp": flat.source(rocblas_table.EXTRAS, "faces/rocblas/extra_routines.hpp"),
        "catalog_entries.cpp": flat.catalog(),
        "include/heddle/routines.h": c_faces.header(c_api),
        "c_routines.cpp": c_faces.source(c_api, "faces/c/forward.hpp"),
        "compat/rocblas/routines.h": c_faces.header(rocblas),
        "rocblas_routines.cpp": c_faces.source(rocblas + solvers, "faces/rocblas/extended.hpp"),
        "compat/rocsolver/routines.h": c_faces.header(solvers),
        "compat/hipblas/routines.h": hipblas.header(dict(rocblas), dict(solvers)),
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
