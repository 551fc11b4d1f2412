-- Chooses srun's PMI type when the user gave none and the program cannot use the default.
--
-- Alone: set CliFilterPlugins=lua in slurm.conf, and link this file beside it as cli_filter.lua.
-- From a script of your own:
--
--     HPCCHECK_FILTER_AS_MODULE = true
--     local hpccheck = dofile("@pkgdatadir@/cli_filter.lua")
--     function slurm_cli_pre_submit(options, offset)
--         hpccheck.pre_submit(options, offset)
--         ...
--     end

local HPCCHECK = "@bindir@/hpccheck"

-- With any of these the task may run another file, or get other libraries, than we would see.
local REASONS_TO_STAND_BACK = { "container", "container-id", "task-prolog" }

-- With any of these, one node may get several tasks though --ntasks reads 1.
local TASK_MULTIPLIERS = {
    "ntasks-per-node", "ntasks-per-socket", "ntasks-per-core", "ntasks-per-gpu",
}

-- The kernel takes 128 KiB as a shell's command. Only the first words can name the program.
local MAX_COMMAND_BYTES = 120000

local INTERACTIVE_STEP = "4294967290"

local filter = {}

local function quoted(word)
    return "'" .. word:gsub("'", "'\\''") .. "'"
end

-- Nil if a word that does not fit shows a task farm, which choose-pmi would then not see.
local function shell_command(words)
    local kept, bytes = {}, 0
    for i, word in ipairs(words) do
        bytes = bytes + #quoted(word) + 1
        if bytes <= MAX_COMMAND_BYTES then
            kept[i] = quoted(word)
        elseif word:find("SLURM_PROCID", 1, true) or word:find("SLURM_LOCALID", 1, true) then
            return nil
        end
    end
    return "exec " .. table.concat(kept, " ") .. " </dev/null 2>/dev/null"
end

-- An option's value if it was given. Releases differ in what they return if it was not.
local function given(options, name)
    local known, value = pcall(function() return options[name] end)
    if known and value and value ~= "" and value ~= "unset" and value ~= "-2" then
        return tostring(value)
    end
end

local function spank_options(options)
    local known, plugins = pcall(function() return options.spank end)
    return known and plugins or {}
end

local function names_container(options)
    for _, plugin in pairs(spank_options(options)) do
        for name in pairs(plugin) do
            if name:find("container") or name == "image" or name == "edf" or name == "environment"
                or name == "uenv" then
                return true
            end
        end
    end
    return false
end

-- What --export does, as words for choose-pmi's --env; or nil if we cannot be sure.
local function exported_environment(options)
    local export = given(options, "export")
    if not export then
        return {}
    end
    if export:find("[\"']") then
        return nil
    end
    local all, assignments = false, {}
    for item in export:gmatch("[^,]+") do
        local name = item:match("^([%a_][%w_]*)=") or item:match("^[%a_][%w_]*$")
        if not name or name:upper() == "NONE" and item ~= export then
            return nil
        elseif item:upper() == "ALL" then
            all = true
        elseif item ~= name then
            table.insert(assignments, { name = name, word = item })
        elseif os.getenv(name) then
            table.insert(assignments, { name = name, word = name .. "=" .. os.getenv(name) })
        end
    end
    local words = all and {} or { "-i" }
    for _, assignment in ipairs(assignments) do
        -- Releases differ in which wins when ALL also has the variable.
        local own = os.getenv(assignment.name)
        if all and own and assignment.word ~= assignment.name .. "=" .. own then
            return nil
        end
        table.insert(words, assignment.word)
    end
    return words
end

-- Slurm shows neither where a value came from nor whether more components follow; srun's own
-- command line does. Returns its options as one string, with a space on each side of each word.
local function typed_options(options)
    local file = assert(io.open("/proc/self/cmdline"))
    local words = {}
    local line, start = file:read("*a"), 1
    file:close()
    -- No pattern matches a NUL in every release of Lua.
    while start <= #line do
        local stop = line:find("\0", start, true) or #line + 1
        table.insert(words, line:sub(start, stop - 1))
        start = stop + 1
    end
    local last = #words - #options.argv + (given(options, "multi-prog") and 1 or 0)
    for i, word in ipairs(words) do
        if word == ":" then
            last = i
        end
    end
    return " " .. table.concat(words, " ", 2, last) .. " "
end

-- Two, unless it is certainly one: a type that fits several fits one too.
local function task_count(options, typed)
    local tasks = tonumber(given(options, "ntasks") or "1")
    if tasks > 1 then
        return given(options, "multi-prog") and tasks or 2
    elseif typed:find(" %-n ?1 ") or typed:find(" %-%-ntasks[ =]1 ") then
        return 1
    end
    for _, name in ipairs(TASK_MULTIPLIERS) do
        if given(options, name) then
            return 2
        end
    end
    local nodes = given(options, "nodes") or "1"
    local one_node = (nodes == "1" or nodes == "1-0") and not given(options, "nodelist")
    return one_node and 1 or 2
end

local function question(options)
    local environment = exported_environment(options)
    local argv = options.argv
    if not environment or not argv or not argv[1] or names_container(options) then
        return nil
    end
    for _, name in ipairs(REASONS_TO_STAND_BACK) do
        if given(options, name) then
            return nil
        end
    end

    local typed = typed_options(options)
    -- srun rejects a heterogeneous step whose type was set but not typed.
    if typed:find(" : ", 1, true) or typed:find(" %-%-het") or typed:find(" %-%-pack") then
        return nil
    end
    local words = { HPCCHECK, "choose-pmi", "--ntasks=" .. task_count(options, typed) }
    local mpi = given(options, "mpi") or os.getenv("SLURM_MPI_TYPE")
    if mpi then
        -- A step hands its type down to the sruns in it, which is nobody's choice if it is the
        -- default. Any other type is. Only salloc's interactive step hands down "none".
        local outer_step = os.getenv("SLURM_STEP_ID")
        if typed:find(" %-%-mp") or not outer_step
            or mpi == "none" and outer_step ~= INTERACTIVE_STEP then
            return nil
        end
        table.insert(words, "--inherited=" .. mpi)
    end
    if given(options, "multi-prog") then
        table.insert(words, "--multi-prog")
    end
    if typed:find(" %-%-jobi") then
        table.insert(words, "--other-job")
    end
    for _, name in ipairs({ "chdir", "input", "partition", "account" }) do
        if given(options, name) then
            table.insert(words, "--" .. name .. "=" .. given(options, name))
        end
    end
    local steering = os.getenv("SLURM_REPEATED_HPCCHECK")
        or (spank_options(options).hpccheck or {}).hpccheck
        or os.getenv("_SLURM_SPANK_OPTION_hpccheck_hpccheck")
    if steering and steering ~= "set" then
        table.insert(words, "--hpccheck=" .. steering)
    end
    for _, word in ipairs(environment) do
        table.insert(words, "--env=" .. word)
    end
    table.insert(words, "--")
    for _, word in ipairs(argv) do
        table.insert(words, word)
    end
    return shell_command(words)
end

local function choose(options, offset)
    if options.type ~= "srun" or (offset or 0) > 0 then
        return
    end
    local command = question(options)
    local answer = command and io.popen(command)
    if not answer then
        return
    end
    local mpi, line = answer:read("*l", "*l")
    answer:close()
    if line and mpi:match("^[%w_]+$") then
        options.mpi = mpi
        io.stderr:write(line, "\n")
    end
end

-- Whatever goes wrong, the launch goes on as it was typed.
function filter.pre_submit(options, offset)
    pcall(choose, options, offset)
    return slurm.SUCCESS
end

if not HPCCHECK_FILTER_AS_MODULE then
    slurm_cli_pre_submit = filter.pre_submit
    function slurm_cli_setup_defaults() return slurm.SUCCESS end
    function slurm_cli_post_submit() return slurm.SUCCESS end
    -- Slurm takes a script's own result as a status.
    return slurm.SUCCESS
end
return filter
