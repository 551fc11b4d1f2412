#include "elf/flaws.h"

#include <gnu/libc-version.h>
#include <string.h>

#include "elf/tables.h"

/* Older releases of elf.h lack these. */
#define SEGMENT_OF_PROPERTIES UINT32_C(0x6474e553)
#define PROPERTY_X86_ISA_NEEDED UINT32_C(0xc0008002)

const char *flaw_of_foreign(struct span bytes)
{
    const ElfW(Ehdr) *header = (const void *)bytes.bytes;

    if (header->e_ident[EI_CLASS] == ELFCLASS32 && __ELF_NATIVE_CLASS == 64)
        return "is a 32-bit library";
    return "is built for another kind of processor";
}

static const char *flaw_of_header(struct span bytes)
{
    const ElfW(Ehdr) *header = (const void *)bytes.bytes;

    if (bytes.size == 0)
        return "is empty";
    if (bytes.size < SELFMAG || memcmp(bytes.bytes, ELFMAG, SELFMAG) != 0)
        return "is not an ELF file";
    if (bytes.size < sizeof *header)
        return "is cut short";
    if (header->e_ident[EI_OSABI] != ELFOSABI_SYSV && header->e_ident[EI_OSABI] != ELFOSABI_GNU &&
        header->e_ident[EI_OSABI] < ELFOSABI_ARM_AEABI)
        return "is built for another operating system";
    if (header->e_ident[EI_VERSION] != EV_CURRENT || header->e_version != EV_CURRENT ||
        (header->e_type == ET_DYN && header->e_phentsize != sizeof(elf_segment)))
        return "has a damaged header";
    if (header->e_type == ET_EXEC)
        return "is a program, not a library";
    return header->e_type == ET_DYN ? NULL : "is not a shared library";
}

const char *flaw_of_library(struct span bytes, const struct object *object)
{
    const char *flaw = flaw_of_header(bytes);

    if (flaw || !object)
        return flaw;
    if (object->tables->section.count == 0)
        return "has no dynamic section, as if it held only debugging information";
    /* Before 2.30, glibc loads a position-independent executable as it would a library. */
    if ((tables_number(object->tables, DT_FLAGS_1) & DF_1_PIE) &&
        strverscmp(gnu_get_libc_version(), "2.30") >= 0)
        return "is a program, not a library";
    return NULL;
}

/* The segment holds one note: four words of header, then properties. Each of those is a type, a
 * size and data, padded to eight bytes. */
static uint32_t needed_isa_bits(struct span note)
{
    const uint32_t *words = (const void *)note.bytes;
    const size_t count = note.size / sizeof *words;

    for (uint64_t at = 4; at + 2 < count; at += 2 + ((uint64_t)words[at + 1] + 7) / 8 * 2)
        if (words[at] == PROPERTY_X86_ISA_NEEDED && words[at + 1] == sizeof *words)
            return words[at + 2];
    return 0;
}

unsigned object_isa_level(const struct object *object)
{
    const struct image *image = &object->tables->image;
    unsigned level = 0;

    for (size_t i = 0; i < image->segment_count; i++) {
        const elf_segment *segment = &image->segments[i];
        if (segment->p_type != SEGMENT_OF_PROPERTIES)
            continue;
        for (uint32_t bits = needed_isa_bits(
                 span_part(image->file, segment->p_offset, segment->p_filesz, sizeof(elf_address)));
             bits != 0; bits >>= 1)
            level++;
        break;
    }
    return level;
}
