PROGRAMS += fake-pyxis.so

fake-pyxis.so: fake-pyxis.c
	$(CC) $(CFLAGS) -shared -fPIC -o $@ $<
