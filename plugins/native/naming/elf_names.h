#ifndef NATIVE_NAMING_ELF_NAMES_H
#define NATIVE_NAMING_ELF_NAMES_H

#include "plugins/native/naming/modules.h"

/* The namer has freed them. */
static inline void elf_names_release(struct module *module)
{
    module->names = NULL;
}

#endif
