PROGRAMS += fake-pyxis.so

fake-pyxis.so: fake-pyxis.c
	$(CC) $(CFLAGS) -shared -fPIC -o $@ $<

PROGRAMS += old-kernel $(patsubst %,site-%.so,EXEC PREPEND SETENV HARMLESS)

old-kernel: old_kernel.c
	$(CC) $(CFLAGS) -o $@ $<

site-%.so: site_plugin.c
	$(CC) $(CFLAGS) -shared -fPIC -D$* -o $@ $<
