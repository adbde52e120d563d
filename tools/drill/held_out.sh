# shellcheck shell=bash
# Faults that were written after the rules, without reading them. The drill reports these apart.
