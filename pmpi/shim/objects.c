#include "pmpi/shim/objects.h"

#include "base/util.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <string.h>

static const struct link_map *_Atomic exposed;

static const struct link_map *object_of(const void *address)
{
    struct link_map *object;
    Dl_info info;

    return dladdr1(address, &info, (void **)&object, RTLD_DL_LINKMAP) != 0 ? object : NULL;
}

static void *find_in(const char *path, const char *name)
{
    void *handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    void *symbol = handle != NULL ? dlsym(handle, name) : NULL;

    if (handle != NULL) {
        dlclose(handle);
    }
    return symbol;
}

typedef struct {
    unsigned skip;
    char path[PATH_MAX];
} object_query_t;

static int on_object(struct dl_phdr_info *object, WN_UNUSED size_t size, void *data)
{
    object_query_t *query = data;

    if (query->skip-- > 0) {
        return 0;
    }
    *(char *)mempcpy(query->path, object->dlpi_name, strnlen(object->dlpi_name, PATH_MAX - 1)) =
        '\0';
    return 1;
}

void *wn_objects_scan(const char *name, unsigned *cursor)
{
    object_query_t query;
    void *symbol = NULL;

    /* One object at a time, since dlopen() must not be called under dl_iterate_phdr(). */
    while (symbol == NULL && (query.skip = ++*cursor, dl_iterate_phdr(on_object, &query) != 0)) {
        symbol = find_in(query.path, name);
    }
    return symbol;
}

void *wn_object_find(const void *address, const char *name)
{
    const struct link_map *object = object_of(address);

    return object != NULL ? find_in(object->l_name, name) : NULL;
}

bool wn_object_defines(const void *address, const char *name)
{
    const void *symbol = wn_object_find(address, name);

    return symbol != NULL && object_of(symbol) == object_of(address);
}

/* On most processors the loader has already made the table's address absolute. */
bool wn_object_names(const void *address, const char *text)
{
    const struct link_map *object = object_of(address);
    uintptr_t table = 0;
    size_t size = 0;

    if (object == NULL) {
        return false;
    }
    for (const ElfW(Dyn) *entry = object->l_ld; entry->d_tag != DT_NULL; entry++) {
        table = entry->d_tag == DT_STRTAB ? entry->d_un.d_ptr : table;
        size = entry->d_tag == DT_STRSZ ? entry->d_un.d_val : size;
    }
    table += table < object->l_addr ? object->l_addr : 0;
    return table != 0 && memmem((const void *)table, size, text, strlen(text)) != NULL;
}

bool wn_object_is_ours(const void *address)
{
    return object_of(address) == object_of((const void *)&exposed);
}

static void reopen(const struct link_map *object, int scope)
{
    if (object != NULL) {
        dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD | scope);
    }
}

void wn_object_keep(const void *address)
{
    reopen(object_of(address), RTLD_LOCAL);
}

void wn_object_expose(const void *address)
{
    exposed = object_of(address);
    reopen(exposed, RTLD_GLOBAL);
}

bool wn_object_was_private(const void *address)
{
    return exposed != NULL && object_of(address) == exposed;
}
