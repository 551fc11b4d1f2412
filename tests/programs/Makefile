# The programs that the tests launch. Run it in an empty directory: make -f .../Makefile
# Each *.mk beside this file adds to PROGRAMS.

SOURCE := $(dir $(lastword $(MAKEFILE_LIST)))
VPATH := $(SOURCE)
CFLAGS := -O1 -Wall -D_GNU_SOURCE
PROGRAMS := hello-openmpi hello-mpich

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:

hello-openmpi hello-mpich: hello-%: hello.c
	mpicc.$* $(CFLAGS) -o $@ $<

include $(wildcard $(SOURCE)*.mk)
.EXTRA_PREREQS := $(MAKEFILE_LIST)

.PHONY: all
all: $(PROGRAMS)
