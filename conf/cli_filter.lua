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

-- The kernel takes 128 KiB as a shell's command. Only the first words can name the program.
local MAX_COMMAND_BYTES = 120000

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

local function question(options)
    -- Typed, or set by another filter. choose-pmi judges a type that srun has only inherited.
    if given(options, "mpi") and given(options, "mpi") ~= os.getenv("SLURM_MPI_TYPE") then
        return nil
    end
    local words = { HPCCHECK, "choose-pmi" }
    -- These may come from a variable or from another filter, and so be missing from srun's line.
    for _, name in ipairs({ "chdir", "input", "partition", "account" }) do
        if given(options, name) then
            table.insert(words, "--" .. name .. "=" .. given(options, name))
        end
    end
    local file = assert(io.open("/proc/self/cmdline"))
    local line = file:read("*a")
    file:close()
    local start = line:find("\0", 1, true) + 1
    while start <= #line do
        local stop = line:find("\0", start, true)
        table.insert(words, line:sub(start, stop - 1))
        start = stop + 1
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
