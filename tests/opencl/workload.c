/* An OpenCL program with several acts, one for each argument. It counts its own calls and prints
 * them as `call NAME COUNT`, and whatever else it sees as `KEY VALUE`. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define ITEMS 4096
#define BYTES (ITEMS * sizeof(float))
#define THREADS 4
#define TIMED_CALLS 100000
#define TIMED_COMMANDS 10000
#define LONG_NAME a_kernel_whose_name_is_too_long_to_fit_into_just_one_record_of_the_trace
#define TEXT(words) #words
#define QUOTED(words) TEXT(words)

static const char *source = "kernel void spin(global float *x, int rounds) {"
                            "  float v = x[get_global_id(0)];"
                            "  for (int i = 0; i < rounds; i++) v = v * 0.999f + 1;"
                            "  x[get_global_id(0)] = v; }"
                            "kernel void " QUOTED(LONG_NAME) "(global float *x) { x[0] = 1; }";

static struct {
    const char *name;
    long count;
} calls[128];
static pthread_mutex_t counting = PTHREAD_MUTEX_INITIALIZER;

static void count(const char *name)
{
    pthread_mutex_lock(&counting);
    size_t i = 0;
    while (calls[i].name && strcmp(calls[i].name, name))
        i++;
    calls[i].name = name;
    calls[i].count++;
    pthread_mutex_unlock(&counting);
}

static void must(int succeeded, const char *name)
{
    if (!succeeded) {
        fprintf(stderr, "%s failed\n", name);
        exit(9);
    }
}

#define TRY(name, ...) (count(#name), name(__VA_ARGS__))
#define DO(name, ...) must(TRY(name, __VA_ARGS__) == CL_SUCCESS, #name)
#define MAKE(name, ...) TRY(name, __VA_ARGS__, NULL)

static cl_device_id device;
static cl_context context;
static cl_program program;
static const size_t items = ITEMS, group = 64;

struct lane {
    cl_command_queue queue;
    cl_mem buffer;
    cl_kernel kernel;
    float host[ITEMS];
};

static void open_lane(struct lane *lane, cl_command_queue_properties properties, int rounds)
{
    memset(lane->host, 0, BYTES);
    lane->queue = MAKE(clCreateCommandQueue, context, device, properties);
    lane->buffer = MAKE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, BYTES, lane->host);
    lane->kernel = MAKE(clCreateKernel, program, "spin");
    DO(clSetKernelArg, lane->kernel, 0, sizeof lane->buffer, &lane->buffer);
    DO(clSetKernelArg, lane->kernel, 1, sizeof rounds, &rounds);
}

static void close_lane(const struct lane *lane)
{
    DO(clReleaseKernel, lane->kernel);
    DO(clReleaseMemObject, lane->buffer);
    DO(clReleaseCommandQueue, lane->queue);
}

static void launch(const struct lane *lane, cl_event *event)
{
    DO(clEnqueueNDRangeKernel, lane->queue, lane->kernel, 1, NULL, &items, &group, 0, NULL, event);
}

static void read_back(struct lane *lane)
{
    DO(clEnqueueReadBuffer, lane->queue, lane->buffer, CL_TRUE, 0, BYTES, lane->host, 0, NULL,
       NULL);
}

/* No fault, and a wait after each kernel that its times justify. */
static void timed(void)
{
    struct lane lane;
    open_lane(&lane, CL_QUEUE_PROFILING_ENABLE, 500);
    DO(clEnqueueWriteBuffer, lane.queue, lane.buffer, CL_FALSE, 0, BYTES / 2, lane.host, 0, NULL,
       NULL);
    cl_ulong total = 0, start, end;
    for (int i = 0; i < 10; i++) {
        cl_event event;
        launch(&lane, &event);
        DO(clWaitForEvents, 1, &event);
        DO(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
        DO(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
        DO(clReleaseEvent, event);
        total += end - start;
    }
    read_back(&lane);
    printf("kernel_ns %llu\n", (unsigned long long)total);
    close_lane(&lane);
}

static void faults(void)
{
    struct lane lane;
    cl_event leaked;
    open_lane(&lane, 0, 1);
    MAKE(clCreateBuffer, context, 0, 1000, NULL);
    DO(clRetainKernel, lane.kernel);
    must(TRY(clSetKernelArg, lane.kernel, 7, 4, "four") == CL_INVALID_ARG_INDEX, "bad index");
    must(!MAKE(clCreateKernel, program, "absent"), "bad name");
    DO(clEnqueueWriteBuffer, lane.queue, lane.buffer, CL_TRUE, 0, BYTES, lane.host, 0, NULL,
       &leaked);
    for (int i = 0; i < 4; i++) {
        launch(&lane, NULL);
        if (i < 3)
            DO(clFinish, lane.queue);
    }
    /* This wait is needed, as the host may look at what was read. */
    DO(clEnqueueReadBuffer, lane.queue, lane.buffer, CL_FALSE, 0, BYTES, lane.host, 0, NULL, NULL);
    launch(&lane, NULL);
    DO(clFinish, lane.queue);
    DO(clEnqueueBarrier, lane.queue);
    read_back(&lane);
    close_lane(&lane);
}

static void show_queue(struct lane *lane, const char *name)
{
    cl_command_queue_properties bits;
    cl_queue_properties list[8] = {0};
    cl_event event;
    cl_ulong time = 0;
    size_t size = 0;
    DO(clGetCommandQueueInfo, lane->queue, CL_QUEUE_PROPERTIES, sizeof bits, &bits, NULL);
    cl_int listed = TRY(clGetCommandQueueInfo, lane->queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list,
                        list, &size);
    launch(lane, &event);
    DO(clWaitForEvents, 1, &event);
    cl_int status =
        TRY(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL);
    read_back(lane);
    printf("%s %lu/%d/%zu/%lu/%d/%d/%g\n", name, (unsigned long)bits, listed, size,
           (unsigned long)list[1], status, time != 0, lane->host[5]);
    DO(clReleaseEvent, event);
}

/* Prints all that could betray the tracer's profiling. */
static void curious(void)
{
    static const cl_queue_properties lists[][3] = {
        {0},
        {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0},
        {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0}};
    static const char *const names[] = {"empty", "unordered", "profiled", "null"};
    struct lane lane;
    open_lane(&lane, 0, 3);
    show_queue(&lane, "plain");
    for (size_t i = 0; i < 4; i++) {
        DO(clReleaseCommandQueue, lane.queue);
        lane.queue =
            MAKE(clCreateCommandQueueWithProperties, context, device, i < 3 ? lists[i] : NULL);
        show_queue(&lane, names[i]);
    }
    cl_int status;
    TRY(clCreateCommandQueue, context, NULL, 0, &status);
    printf("refused %d/%d\n", status, TRY(clFinish, NULL));
    close_lane(&lane);
}

static void transfers(void)
{
    const size_t origin[] = {0, 0, 0}, region[] = {8, 4, 1};
    const cl_image_format format = {CL_RGBA, CL_FLOAT};
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 4};
    const float one = 1;
    struct lane lane;
    open_lane(&lane, 0, 1);
    cl_command_queue queue = lane.queue;
    cl_mem image = MAKE(clCreateImage, context, 0, &format, &shape, NULL);
    DO(clEnqueueFillBuffer, queue, lane.buffer, &one, sizeof one, 0, 400, 0, NULL, NULL);
    DO(clEnqueueCopyBuffer, queue, lane.buffer, lane.buffer, 0, 1024, 300, 0, NULL, NULL);
    DO(clEnqueueCopyBufferToImage, queue, lane.buffer, image, 0, origin, region, 0, NULL, NULL);
    DO(clEnqueueReadImage, queue, image, CL_TRUE, origin, region, 0, 0, lane.host, 0, NULL, NULL);
    DO(clEnqueueReadBufferRect, queue, lane.buffer, CL_TRUE, origin, origin, region, 0, 0, 0, 0,
       lane.host, 0, NULL, NULL);
    float *mapped =
        MAKE(clEnqueueMapBuffer, queue, lane.buffer, CL_TRUE, CL_MAP_READ, 0, 200, 0, NULL, NULL);
    must(mapped[3] == one, "mapping");
    DO(clEnqueueUnmapMemObject, queue, lane.buffer, mapped, 0, NULL, NULL);
    void *shared[] = {TRY(clSVMAlloc, context, CL_MEM_READ_WRITE, 64, 0),
                      TRY(clSVMAlloc, context, CL_MEM_READ_WRITE, 64, 0)};
    DO(clEnqueueSVMMemcpy, queue, CL_TRUE, shared[0], shared[1], 48, 0, NULL, NULL);
    DO(clEnqueueSVMFree, queue, 1, shared, NULL, NULL, 0, NULL, NULL);
    TRY(clSVMFree, context, shared[1]);

    cl_kernel both[2];
    DO(clCreateKernelsInProgram, program, 2, both, NULL);
    DO(clReleaseKernel, both[0]);
    cl_kernel task = MAKE(clCreateKernel, program, QUOTED(LONG_NAME));
    DO(clSetKernelArg, task, 0, sizeof lane.buffer, &lane.buffer);
    DO(clEnqueueTask, queue, task, 0, NULL, NULL);
    DO(clFinish, queue);
    DO(clReleaseKernel, task);
    DO(clReleaseMemObject, image);
    close_lane(&lane);
}

static void polls(void)
{
    cl_event event = MAKE(clCreateUserEvent, context);
    cl_int state;
    for (int i = 0; i < 5003; i++) {
        if (i == 5000)
            DO(clSetUserEventStatus, event, CL_COMPLETE);
        DO(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    }
    DO(clReleaseEvent, event);
}

static void limit(void)
{
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){300 << 10, 300 << 10});
}

static void on_complete(cl_event event, cl_int state, void *done)
{
    (void)state;
    DO(clReleaseEvent, event);
    __atomic_fetch_add((int *)done, 1, __ATOMIC_RELEASE);
}

static void *run_lane(void *shared)
{
    struct lane lane;
    int done = 0;
    open_lane(&lane, 0, 1);
    for (int i = 0; i < 100; i++) {
        cl_event event;
        launch(shared, NULL);
        launch(&lane, &event);
        DO(clSetEventCallback, event, CL_COMPLETE, on_complete, &done);
        for (int k = 0; k < 20; k++)
            DO(clSetKernelArg, lane.kernel, 1, sizeof(int), &(int){1});
    }
    read_back(&lane);
    while (__atomic_load_n(&done, __ATOMIC_ACQUIRE) < 100)
        usleep(1000);
    close_lane(&lane);
    return NULL;
}

static void threads(void)
{
    struct lane shared;
    pthread_t ids[THREADS];
    open_lane(&shared, 0, 1);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&ids[i], NULL, run_lane, &shared);
    for (int i = 0; i < THREADS; i++)
        pthread_join(ids[i], NULL);
    read_back(&shared);
    close_lane(&shared);
}

/* The child asks for the device's type seven times. */
static void forks(void)
{
    cl_device_type type;
    if (fork() == 0) {
        for (int i = 0; i < 7; i++)
            clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
        _exit(0);
    }
    wait(NULL);
}

static void die(cl_program built, void *data)
{
    (void)built;
    (void)data;
    raise(SIGKILL);
}

/* Ends inside clBuildProgram, with no chance to write anything. */
static void crash(void)
{
    struct lane lane;
    open_lane(&lane, 0, 1);
    for (int i = 0; i < 3; i++)
        launch(&lane, NULL);
    DO(clFinish, lane.queue);
    clBuildProgram(clCreateProgramWithSource(context, 1, &source, NULL, NULL), 0, NULL, NULL, die,
                   NULL);
}

static void CL_CALLBACK set_flag(cl_event event, cl_int state, void *flag)
{
    (void)event;
    (void)state;
    __atomic_store_n((int *)flag, 1, __ATOMIC_RELEASE);
}

/* Never waits in OpenCL, and is killed after its last flush. */
static void flushes(void)
{
    static int done;
    struct lane lane;
    cl_event last;
    open_lane(&lane, 0, 1);
    for (int i = 0; i < 3; i++)
        launch(&lane, &last);
    DO(clSetEventCallback, last, CL_COMPLETE, set_flag, &done);
    DO(clFlush, lane.queue);
    while (!__atomic_load_n(&done, __ATOMIC_ACQUIRE))
        usleep(1000);
    DO(clFlush, lane.queue);
    raise(SIGKILL);
}

static cl_event launch_gated(const struct lane *lane)
{
    cl_event gate = MAKE(clCreateUserEvent, context);
    DO(clEnqueueNDRangeKernel, lane->queue, lane->kernel, 1, NULL, &items, &group, 1, &gate, NULL);
    return gate;
}

static void open_gate(cl_event gate, cl_int state)
{
    DO(clSetUserEventStatus, gate, state);
    DO(clReleaseEvent, gate);
}

/* Leaves a kernel that can never start, and hangs. */
static void stuck(void)
{
    struct lane lane;
    open_lane(&lane, 0, 1);
    launch_gated(&lane);
    fclose(fopen("stuck", "w"));
    DO(clFinish, lane.queue);
}

/* A kernel that is queued, and then fails with the event that it waits for. */
static void doomed(void)
{
    struct lane lane;
    open_lane(&lane, 0, 1);
    open_gate(launch_gated(&lane), -1);
    close_lane(&lane);
}

/* Ten kernels stay queued while the program waits for another queue. */
static void batch(void)
{
    struct lane held, other;
    open_lane(&held, 0, 1);
    open_lane(&other, 0, 1);
    cl_event gate = launch_gated(&held);
    for (int i = 0; i < 9; i++)
        launch(&held, NULL);
    read_back(&other);
    DO(clFinish, other.queue);
    open_gate(gate, CL_COMPLETE);
    DO(clFinish, held.queue);
    close_lane(&held);
    close_lane(&other);
}

/* 300 kernels overtake one that never starts, and no exit handler runs. */
static void overtaken(void)
{
    struct lane held, other;
    open_lane(&held, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 1);
    open_lane(&other, 0, 1);
    launch_gated(&held);
    other.queue = held.queue;
    for (int i = 0; i < 300; i++) {
        cl_event event;
        launch(&other, &event);
        DO(clWaitForEvents, 1, &event);
        DO(clReleaseEvent, event);
    }
    _exit(0);
}

static struct lane last_lane;
static cl_event last_gate;

static void finish_last(void)
{
    open_gate(last_gate, CL_COMPLETE);
    DO(clFinish, last_lane.queue);
    close_lane(&last_lane);
}

/* The program waits for its kernel in an exit handler, as a global C++ object would. */
static void lingers(void)
{
    atexit(finish_last);
    open_lane(&last_lane, 0, 1);
    last_gate = launch_gated(&last_lane);
}

static void switches(void)
{
    struct lane lane;
    cl_command_queue_properties before;
    open_lane(&lane, 0, 1);
    DO(clSetCommandQueueProperty, lane.queue, CL_QUEUE_PROFILING_ENABLE, CL_TRUE, &before);
    printf("before %lu\n", (unsigned long)before);
    show_queue(&lane, "on");
    DO(clSetCommandQueueProperty, lane.queue, CL_QUEUE_PROFILING_ENABLE, CL_FALSE, &before);
    show_queue(&lane, "off");
    close_lane(&lane);
}

static void extends(void)
{
    cl_platform_id platform;
    DO(clGetDeviceInfo, device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    TRY(clGetExtensionFunctionAddressForPlatform, platform, "clEnqueueAbsentKHR");
    must(TRY(clGetExtensionFunctionAddressForPlatform, platform, "clEnqueueCommandBufferKHR") !=
             NULL,
         "finding command buffers");
}

static double thread_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Nanoseconds of this thread for each call. A gate holds the kernels back, so that the driver's
 * own threads stay out of the figures; then all that they cost later is added. */
static void cost(void)
{
    struct lane lane;
    cl_int state;
    open_lane(&lane, 0, 1);
    launch(&lane, NULL);
    DO(clFinish, lane.queue);
    cl_event gate = MAKE(clCreateUserEvent, context);
    double start = thread_seconds();
    for (int i = 0; i < TIMED_CALLS; i++)
        clSetKernelArg(lane.kernel, 1, sizeof(int), &(int){1});
    printf("clSetKernelArg %g\n", (thread_seconds() - start) * 1e9 / TIMED_CALLS);
    start = thread_seconds();
    for (int i = 0; i < TIMED_CALLS; i++)
        clGetEventInfo(gate, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    printf("clGetEventInfo %g\n", (thread_seconds() - start) * 1e9 / TIMED_CALLS);
    DO(clReleaseEvent, gate);
    start = thread_seconds();
    for (int i = 0; i < TIMED_COMMANDS; i++) {
        if (i % 100 == 0)
            gate = clCreateUserEvent(context, NULL);
        clEnqueueNDRangeKernel(lane.queue, lane.kernel, 1, NULL, &group, &group, i % 100 == 0,
                               i % 100 ? NULL : &gate, NULL);
        if (i % 100 == 99) {
            clSetUserEventStatus(gate, CL_COMPLETE);
            clReleaseEvent(gate);
            clFinish(lane.queue);
        }
    }
    printf("clEnqueueNDRangeKernel %g\n", (thread_seconds() - start) * 1e9 / TIMED_COMMANDS);
    close_lane(&lane);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } acts[] = {{"timed", timed},         {"faults", faults},       {"curious", curious},
                {"transfers", transfers}, {"polls", polls},         {"threads", threads},
                {"forks", forks},         {"crash", crash},         {"stuck", stuck},
                {"limit", limit},         {"doomed", doomed},       {"cost", cost},
                {"batch", batch},         {"overtaken", overtaken}, {"lingers", lingers},
                {"switches", switches},   {"extends", extends},     {"flushes", flushes}};
    cl_platform_id platforms[16];
    cl_uint found = 0;
    DO(clGetPlatformIDs, 16, platforms, &found);
    char name[256] = "";
    while (found && !strstr(name, "Portable"))
        DO(clGetPlatformInfo, platforms[--found], CL_PLATFORM_NAME, sizeof name, name, NULL);
    must(strstr(name, "Portable") != NULL, "finding PoCL");
    DO(clGetDeviceIDs, platforms[found], CL_DEVICE_TYPE_CPU, 1, &device, NULL);
    context = MAKE(clCreateContext, NULL, 1, &device, NULL, NULL);
    program = MAKE(clCreateProgramWithSource, context, 1, &source, NULL);
    DO(clBuildProgram, program, 0, NULL, NULL, NULL, NULL);
    for (int i = 1; i < argc; i++)
        for (size_t k = 0; k < sizeof acts / sizeof *acts; k++)
            if (!strcmp(argv[i], acts[k].name))
                acts[k].run();
    DO(clReleaseProgram, program);
    DO(clReleaseContext, context);
    for (size_t i = 0; calls[i].name; i++)
        printf("call %s %ld\n", calls[i].name, calls[i].count);
    return 0;
}
