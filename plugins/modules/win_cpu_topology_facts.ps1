#!powershell
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

#AnsibleRequires -CSharpUtil Ansible.Basic
#AnsibleRequires -PowerShell Ansible.ModuleUtils.AddType

$module = [Ansible.Basic.AnsibleModule]::Create($args, @{ supports_check_mode = $true })

if (-not [Environment]::Is64BitProcess) {
    $module.FailJson('A 32-bit process is shown only 32 CPUs of each group. Connect to the 64-bit PowerShell.')
}

# Windows PowerShell compiles this as C# 5.
Add-CSharpType -AnsibleModule $module -References @'
using System;
using System.Collections;
using System.Collections.Generic;
using System.ComponentModel;
using System.Linq;
using System.Runtime.InteropServices;

namespace Corepin
{
    // Reads one SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX from a buffer. The offsets count from the record's start.
    class ProcessorRecord
    {
        public const int Core = 0, NumaNode = 1, Cache = 2, Package = 3;

        readonly byte[] buffer;
        readonly int start;

        public ProcessorRecord(byte[] buffer, int start)
        {
            this.buffer = buffer;
            this.start = start;
        }

        public int Relationship { get { return BitConverter.ToInt32(buffer, start); } }
        public int Size { get { return BitConverter.ToInt32(buffer, start + 4); } }
        public int NodeNumber { get { return BitConverter.ToInt32(buffer, start + 8); } }
        public int CacheLevel { get { return buffer[start + 8]; } }
        public int EfficiencyClass { get { return buffer[start + 9]; } }

        // Returns the record's CPUs. Each GROUP_AFFINITY names up to 64 of them. Older versions of Windows give a
        // single GROUP_AFFINITY, and a GroupCount of 0.
        public IEnumerable<int> Cpus()
        {
            int masks = start + (Relationship == Cache ? 40 : 32);
            int count = Math.Max(1, (int)BitConverter.ToUInt16(buffer, masks - 2));
            return from index in Enumerable.Range(0, count)
                   let mask = BitConverter.ToUInt64(buffer, masks + 16 * index)
                   let first = 64 * BitConverter.ToUInt16(buffer, masks + 16 * index + 8)
                   from bit in Enumerable.Range(0, 64)
                   where (mask >> bit & 1) == 1
                   select first + bit;
        }
    }

    public static class TopologyReader
    {
        // Unlike RelationNumaNode, this gives all the groups of a node that spans several.
        const int RelationAll = 0xffff;
        const int ErrorInsufficientBuffer = 122;
        const int LocalDistance = 10;

        [DllImport("kernel32.dll", SetLastError = true)]
        static extern bool GetLogicalProcessorInformationEx(int relationship, [Out] byte[] buffer, ref int length);

        // Returns the value of the fact cpu_topology.
        public static Hashtable Facts()
        {
            var records = Records().ToLookup(record => record.Relationship);
            var cores = Sets(records[ProcessorRecord.Core]);
            var sockets = Sets(records[ProcessorRecord.Package]);
            var online = Union(records[ProcessorRecord.Core]);
            var kinds = records[ProcessorRecord.Core].GroupBy(core => core.EfficiencyClass).OrderByDescending(kind => kind.Key);
            var nodes = records[ProcessorRecord.NumaNode]
                .Where(node => node.Cpus().Any())
                .GroupBy(node => node.NodeNumber.ToString())
                .ToDictionary(node => node.Key, node => Union(node));
            var distances = nodes.Keys
                .Where(node => nodes.Count == 1)
                .ToDictionary(node => node, node => new Hashtable { { node, LocalDistance } });
            return new Hashtable
            {
                { "source", "windows" },
                { "sockets", sockets.Count },
                { "physical_cores", cores.Count },
                { "logical_cpus", online.Count },
                { "numa_nodes", nodes.Count },
                { "threads_per_core", cores.Max(core => core.Count) },
                { "online_cpus", online },
                { "allowed_cpus", online },
                { "isolated_cpus", new ArrayList() },
                { "socket_cpus", sockets },
                { "l3_cpus", Sets(records[ProcessorRecord.Cache].Where(cache => cache.CacheLevel == 3)) },
                { "core_cpus", cores },
                { "core_kind_cpus", kinds.Where(kind => kinds.Count() > 1).Select(kind => Union(kind)).ToList() },
                { "numa_cpus", nodes },
                { "numa_memory_mb", new Hashtable() },
                { "numa_distances", distances },
                { "gpus", new ArrayList() },
            };
        }

        // Yields every record of GetLogicalProcessorInformationEx, which first says how large a buffer it needs.
        static IEnumerable<ProcessorRecord> Records()
        {
            byte[] buffer = null;
            int length = 0;
            while (!GetLogicalProcessorInformationEx(RelationAll, buffer, ref length))
            {
                int error = Marshal.GetLastWin32Error();
                if (error != ErrorInsufficientBuffer)
                    throw new Win32Exception(error);
                buffer = new byte[length];
            }
            for (int start = 0; start < length; start += new ProcessorRecord(buffer, start).Size)
                yield return new ProcessorRecord(buffer, start);
        }

        // Returns the CPUs of all these records as one sorted list.
        static List<int> Union(IEnumerable<ProcessorRecord> records)
        {
            return records.SelectMany(record => record.Cpus()).OrderBy(cpu => cpu).ToList();
        }

        // Returns a list of CPUs for each record that has any, ordered by their first CPU.
        static List<List<int>> Sets(IEnumerable<ProcessorRecord> records)
        {
            return records.Select(record => Union(new[] { record })).Where(cpus => cpus.Any()).OrderBy(cpus => cpus[0]).ToList();
        }
    }
}
'@

try {
    $module.Result.ansible_facts = @{ cpu_topology = [Corepin.TopologyReader]::Facts() }
}
catch {
    $module.FailJson("Windows does not describe its processors: $($_.Exception.GetBaseException().Message)", $_)
}
$module.ExitJson()
