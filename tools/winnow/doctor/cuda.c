/* CUDA's driver, the GPUs, and Winnow's module for them. This needs no CUDA to build. */
#include "base/library.h"
#include "tools/winnow/doctor/doctor.h"

#include <dlfcn.h>
#include <unistd.h>

enum { DRIVER_LEAST = 12000, ERROR_STUB_LIBRARY = 34, ERROR_NO_DEVICE = 100 };

static struct {
    int (*init)(unsigned flags);
    int (*get_version)(int *version);
    int (*count_devices)(int *count);
    int (*get_device)(int *device, int ordinal);
    int (*get_name)(char *name, int size, int device);
} driver;

static bool driver_load(void)
{
    static const wn_symbol_t functions[] = {
        {"cuInit", (void **)&driver.init},
        {"cuDriverGetVersion", (void **)&driver.get_version},
        {"cuDeviceGetCount", (void **)&driver.count_devices},
        {"cuDeviceGet", (void **)&driver.get_device},
        {"cuDeviceGetName", (void **)&driver.get_name},
    };
    wn_cause_t cause;

    return wn_library_load("libcuda.so.1", "CUDA", functions, WN_COUNT_OF(functions), &cause);
}

static void list_gpus(wn_doctor_t *doctor)
{
    int count = 0;
    int device;

    driver.count_devices(&count);
    for (int ordinal = 0; ordinal < count; ordinal++) {
        char name[128] = "unknown";

        if (driver.get_device(&device, ordinal) == 0) {
            driver.get_name(name, sizeof name, device);
        }
        wn_doctor_say(doctor, WN_FINDING_OK, NULL, "GPU %d: %s", ordinal, name);
    }
}

/* @module is its path, or NULL if it is not installed. */
static void check_module(wn_doctor_t *doctor, const char *module)
{
    int version = 0;

    driver.get_version(&version);
    if (module == NULL) {
        wn_doctor_say(doctor, WN_FINDING_NOTE,
                      "for GPU buffers, build with ./configure --with-cuda",
                      "this Winnow has no cuda.so");
    } else if (version < DRIVER_LEAST) {
        wn_doctor_say(doctor, WN_FINDING_FAULT, "install a driver for CUDA 12 or later",
                      "the driver is for CUDA %d.%d", version / 1000, version % 1000 / 10);
    } else if (dlopen(module, RTLD_NOW | RTLD_LOCAL) == NULL) {
        wn_doctor_say(doctor, WN_FINDING_FAULT, "update the driver, or build with an older toolkit",
                      "cuda.so does not load: %s", dlerror());
    } else {
        wn_doctor_say(doctor, WN_FINDING_OK, NULL, "cuda.so loads, on a driver for CUDA %d.%d",
                      version / 1000, version % 1000 / 10);
    }
}

void wn_doctor_check_cuda(wn_doctor_t *doctor)
{
    char module[PATH_MAX + sizeof "/" PACKAGE "/cuda.so"];

    if (!driver_load()) {
        wn_doctor_say(doctor, WN_FINDING_OK, NULL, "no driver, which only GPU buffers need");
        return;
    }
    snprintf(module, sizeof module, "%s/" PACKAGE "/cuda.so", doctor->install.directory);

    bool has_module = access(module, F_OK) == 0;
    int error = driver.init(0);
    if (error == ERROR_NO_DEVICE || error == ERROR_STUB_LIBRARY) {
        wn_doctor_say(doctor, WN_FINDING_NOTE, "if there is one, check CUDA_VISIBLE_DEVICES",
                      "the driver finds no GPU");
    } else if (error != 0) {
        wn_doctor_say(doctor, has_module ? WN_FINDING_FAULT : WN_FINDING_NOTE,
                      "mend the driver until nvidia-smi works", "cuInit gives error %d", error);
    } else {
        list_gpus(doctor);
        check_module(doctor, has_module ? module : NULL);
    }
}
