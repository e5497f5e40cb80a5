/* nvrtc.cc: generated kernels. The same text goes to the host's compiler, and an image is a shared object after its
 * size. If CUDA_HOST_SOURCES names a folder, each kernel's text is also left there, so that the real NVRTC can be tried
 * on it. */
#include "stand_in.h"

#include <cuda.h>
#include <dlfcn.h>
#include <filesystem>
#include <fstream>
#include <nvrtc.h>
#include <sstream>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

using std::filesystem::path;

struct _nvrtcProgram {
    path folder;
    std::string log, image;
};

namespace
{

/* Every generated kernel has one parameter. */
const char *const entry_point = R"(
template <class Parameter> static void call(void (*kernel)(Parameter), const void *parameter)
{
    kernel(*static_cast<const Parameter *>(parameter));
}
extern "C" __attribute__((visibility("default"))) void thread_of_generated(const void *parameter)
{
    call(generated, parameter);
}
)";

void write_file(const path &name, const std::string &text)
{
    std::filesystem::create_directories(name.parent_path());
    std::ofstream(name) << text;
}

std::string read_file(const path &name)
{
    std::ostringstream contents;
    contents << std::ifstream(name, std::ios::binary).rdbuf();
    return contents.str();
}

} // namespace

const char *nvrtcGetErrorString(nvrtcResult status)
{
    return status == NVRTC_SUCCESS ? "success" : "compilation failed";
}

/* The cache must not mistake these images for real ones, or for those of an earlier stand-in. */
nvrtcResult nvrtcVersion(int *major, int *minor)
{
    *major = 0;
    *minor = STAND_IN_VERSION;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetNumSupportedArchs(int *count)
{
    *count = 1;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int *architectures)
{
    architectures[0] = 90;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram *program, const char *source, const char *, int header_count,
                               const char *const *headers, const char *const *header_names)
{
    std::string folder = std::filesystem::temp_directory_path() / "kernel-XXXXXX";
    if (!mkdtemp(folder.data())) return NVRTC_ERROR_OUT_OF_MEMORY;
    *program = new _nvrtcProgram{folder, {}, {}};
    for (int i = 0; i < header_count; i++)
        write_file(path(folder) / "include" / header_names[i], headers[i]);
    write_file(path(folder) / "kernel.cu", source);
    write_file(path(folder) / "whole.cc", std::string(source) + entry_point);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *program)
{
    std::filesystem::remove_all((*program)->folder);
    delete *program;
    return NVRTC_SUCCESS;
}

/* -iquote leaves the C library's headers to the host. */
nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int option_count, const char *const *options)
{
    const path &folder = program->folder;
    std::string command =
        "cd '" + folder.string() + "' && " STAND_IN_COMPILER " -iquote include whole.cc -o image 2> log";
    bool compiled = system(command.c_str()) == 0;
    std::string object = read_file(folder / "image");
    size_t size = object.size();
    program->log = read_file(folder / "log");
    program->image = std::string(reinterpret_cast<char *>(&size), sizeof size) + object;
    if (const char *sources = getenv("CUDA_HOST_SOURCES")) {
        std::string lines;
        for (int i = 0; i < option_count; i++)
            lines += std::string(options[i]) + "\n";
        write_file(folder / "options", lines);
        std::filesystem::copy(folder, sources / folder.filename(), std::filesystem::copy_options::recursive);
    }
    return compiled ? NVRTC_SUCCESS : NVRTC_ERROR_COMPILATION;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t *size)
{
    *size = program->log.size() + 1;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char *log)
{
    memcpy(log, program->log.c_str(), program->log.size() + 1);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t *size)
{
    *size = program->image.size();
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char *image)
{
    memcpy(image, program->image.data(), program->image.size());
    return NVRTC_SUCCESS;
}

/* The file stays open, since the loader would take another with its number for the same. */
CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    size_t size;
    memcpy(&size, image, sizeof size);
    int file = memfd_create("kernel", MFD_CLOEXEC);
    if (file < 0 || write(file, static_cast<const char *>(image) + sizeof size, size) != (ssize_t)size)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *module = static_cast<CUmodule>(dlopen(("/proc/self/fd/" + std::to_string(file)).c_str(), RTLD_NOW));
    if (*module) return CUDA_SUCCESS;
    fail_device("%s", dlerror());
    return (CUresult)cudaErrorLaunchFailure;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    *function = static_cast<CUfunction>(dlsym(module, ("thread_of_" + std::string(name)).c_str()));
    return *function ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, cudaStream_t stream,
                        void **parameters, void **extra)
{
    if (parameters || extra[0] != CU_LAUNCH_PARAM_BUFFER_POINTER || extra[2] != CU_LAUNCH_PARAM_BUFFER_SIZE || extra[4])
        return CUDA_ERROR_INVALID_VALUE;
    cudaLaunchConfig_t config = {dim3(grid_x, grid_y, grid_z), dim3(block_x, block_y, block_z), shared_bytes, stream};
    auto thread = reinterpret_cast<void (*)(const void *)>(function);
    return (CUresult)enqueue_kernel(&config, thread, extra[1], *static_cast<size_t *>(extra[3]));
}

cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **address, unsigned, unsigned long long, void *)
{
#define ENTRY(function) \
    if (strcmp(name, #function) == 0) *address = reinterpret_cast<void *>(function)
    ENTRY(cuGetErrorString);
    ENTRY(cuCtxGetCurrent);
    ENTRY(cuCtxSetCurrent);
    ENTRY(cuModuleLoadData);
    ENTRY(cuModuleGetFunction);
    ENTRY(cuLaunchKernel);
    return cudaSuccess;
}
