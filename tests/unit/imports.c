#include "command/imports.h"
#include "unit.h"

static const char *const importing[] = {
    "import mpi4py",
    "from mpi4py import MPI\r\n",
    "from mpi4py.MPI import (\n    COMM_WORLD,\n)",
    "import os, mpi4py.MPI as M",
    "import os, \\\n    mpi4py",
    "x = 1; import mpi4py # c",
    "\xef\xbb\xbfimport mpi4py",
    "'''a ' \"\"\"\n'''\ns = '#\\''\nif x:\n    pass\nimport mpi4py\n",
};

static const char *const not_importing[] = {
    "# import mpi4py",
    "\"\"\"\nimport mpi4py\n\"\"\"",
    "s = 'x; import mpi4py'",
    "try:\n    import mpi4py\nexcept ImportError:\n    pass",
    "def f():\n\timport mpi4py",
    "if x: y = 1; import mpi4py",
    "import mpi4py_fft, my.mpi4py",
    "import os as mpi4py",
    "from . import mpi4py",
    "from os import path, mpi4py",
    "from .mpi4py import x",
    "x = (\nimport mpi4py",
    "'''\nimport mpi4py\\",
};

TEST_ROWS(a_top_level_import_counts, importing)
{
    ck_assert_msg(imports_package(test_arena, *row, "mpi4py"), "%s", *row);
}

TEST_ROWS(nothing_else_does, not_importing)
{
    ck_assert_msg(!imports_package(test_arena, *row, "mpi4py"), "%s", *row);
}
