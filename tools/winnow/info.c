/* winnow info: what is installed, what this host can run, and the settings in force. */
#include "base/settings.h"
#include "codec/codec.h"
#include "net/ucx/net.h"
#include "tools/common/text.h"
#include "tools/winnow/command.h"
#include "tools/winnow/install.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ENGINE_PREFIX "engine-"

static int is_engine(const struct dirent *file)
{
    const char *suffix = strrchr(file->d_name, '.');

    return wn_text_after(file->d_name, ENGINE_PREFIX) != NULL && suffix != NULL &&
           strcmp(suffix, ".so") == 0;
}

static void print_engines(const wn_install_t *install)
{
    char directory[sizeof install->library];
    struct dirent **files = NULL;

    snprintf(directory, sizeof directory, "%s/" PACKAGE, install->directory);
    int count = scandir(directory, &files, is_engine, alphasort);

    printf("engines:%s", count > 0 ? "" : " none");
    for (int i = 0; i < count; i++) {
        const char *family = files[i]->d_name + strlen(ENGINE_PREFIX);

        printf(" %.*s", (int)strcspn(family, "."), family);
        free(files[i]);
    }
    printf("\n");
    free(files);
}

static void print_kernels(void)
{
    printf("kernels:");
    for (unsigned i = 0; wn_codec_at(i) != NULL; i++) {
        printf(" %s", wn_codec_at(i)->name);
    }
    printf("\n");
}

static void print_ucx(void)
{
    wn_cause_t cause;
    const char *version = wn_net_version(&cause);

    if (version != NULL) {
        printf("ucx:     %s\n", version);
    } else {
        printf("ucx:     not found (%s)\n", cause.text);
    }
}

static const wn_cli_t cli = {
    .program = "winnow info",
    .usage = "usage: winnow info\n\n"
             "Prints the version, the MPIs that there are engines for, the kernels that this\n"
             "processor can run, UCX's version, and each setting with its value and source.\n",
};

static int info_main(int argc, char **argv)
{
    wn_install_t install;
    wn_settings_t settings;

    if (wn_cli_parse(&cli, argc, argv, NULL, NULL) != WN_CLI_PROCEED) {
        return WN_EXIT_USAGE;
    }

    bool is_installed = wn_install_find(&install) == WN_OK;
    printf("version: %s\n", PACKAGE_VERSION);
    printf("library: %s\n", is_installed ? install.library : "not found");
    if (is_installed) {
        print_engines(&install);
    }
    print_kernels();
    print_ucx();
    printf("\n");
    fflush(stdout);

    bool is_valid = wn_settings_read_and_print(&settings, environ, stdout) == WN_OK;
    fflush(stdout);
    wn_settings_warn_unknown(environ);
    wn_settings_warn_unneeded(&settings);
    return is_installed && is_valid ? EXIT_SUCCESS : EXIT_FAILURE;
}

const wn_command_t wn_command_info = {
    .name = "info",
    .summary = "show the installation and every setting",
    .cli = &cli,
    .main = info_main,
};
