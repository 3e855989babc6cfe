# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What the tests of the Python package share. Source it after tap.sh.

no_sanitizer "Python has none"
export PYTHONPATH=$GPF_BUILD/python:$GPF_SRC/selftests/python PYTHONDONTWRITEBYTECODE=1
