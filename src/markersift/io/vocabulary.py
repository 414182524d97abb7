"""What the names in researchers' tables usually mean."""

import re
from collections.abc import Sequence
from typing import Literal, TypeAlias

from markersift.io.names import key

Role: TypeAlias = Literal[
    "sample", "id", "subject", "label", "batch", "outcome", "covariate", "feature", "about feature", "total"
]

# Compared by `key`. Words that are also gene symbols or analytes (SET, NO, MAX, ID1) are left out.
_WORDS: dict[Role, str] = {
    "sample": """sample sampleid samplename samples sampleids samplenames sampleno samplenumber samplecode
        geoaccession gsm barcode samplebarcode specimen specimenid""",
    "id": """id ids idx index name names unnamed0 row rowid rowname rownames rownumber number nr serial
        serialnumber accession accessionnumber mrn order runorder injection injectionorder replicate rep""",
    "label": "class classes label labels target y group condition diagnosis phenotype status sampletype",
    "batch": """batch batchid batchno batchnumber plate plateid run runid lane chip slide site center centre
        study cohort dataset""",
    "outcome": """outcome response responder event death dead relapse recurrence vitalstatus time survival
        survivaltime survivalmonths survivaldays overallsurvival os ostime osmonths osdays osstatus osevent
        pfs pfstime pfsmonths dfs dfstime dfsmonths rfs rfstime followup followuptime followupmonths futime
        daystodeath daystolastfollowup stage tumorstage tumourstage grade""",
    "covariate": """age ageyears ageatdiagnosis sex gender bmi weight height smoking smoker race ethnicity rin
        purity librarysize libsize totalreads year date visit timepoint dose""",
    "feature": """gene genes geneid genename genesymbol symbol hugosymbol mirna mirnas mirnaid mirnaname
        microrna probe probeid probeset probesetid probename idref feature features featureid transcript
        transcriptid protein proteinid proteinids metabolite compound ensembl ensemblid ensemblgeneid
        entrez entrezid entrezgeneid hybridizationref otuid""",
    "about feature": """chr chrom chromosome start end stop strand length genelength effectivelength width
        position description biotype genetype genebiotype gccontent mz rt retentiontime basemean logfc
        log2fc log2foldchange foldchange lfcse aveexpr logcpm pvalue pval padj adjpval fdr qvalue chromosomename
        startposition endposition transcriptlength readcount""",
    "total": """total totals grandtotal sum mean average median nofeature ambiguous toolowaqual notaligned
        alignmentnotunique nunmapped nmultimapping nnofeature nambiguous""",
    "subject": """caseid caseno casenumber casesubmitterid bcrpatientbarcode pid ptid subjid usubjid pair pairid
        matchedpair idinfile""",
}
_ROLES: dict[str, Role] = {word: role for role, words in _WORDS.items() for word in words.split()}
_ROLES |= {
    subject + ending: "subject"
    for subject in ("patient", "subject", "donor", "individual", "participant", "person", "animal", "mouse")
    for ending in ("", "id", "no", "nr", "number", "code", "name", "identifier", "barcode")
}
_ENDS_IN_ID = re.compile(r"(?:[ _.](?:id|Id|ID)|[a-z](?:Id|ID))$")

TCGA_BARCODE = re.compile(r"TCGA[-._](\w\w)[-._]([A-Z0-9]{4})(?:[-._](\d\d))?", re.IGNORECASE)
FEATURE_NAME = re.compile(
    r"([a-z]{3}[-._])?(mir|let)[-._]?\d|MI(MAT)?\d{7}|ENS[A-Z]*[GTP]\d{6}|ILMN_\d|cg\d{8}|[NX][MR]_\d"
    r"|A_\d\d_P\d|.*_[as]t$|(gene|feature|probe|marker|protein|metabolite)[ _.-]?\d",
    re.IGNORECASE,
)
SAMPLE_NAME = re.compile(
    r"TCGA[-._]|TARGET[-._]\d|GTEX[-._]|GSM\d|[SED]RR\d{5}|.*\.(bam|cel)(\.gz)?$|s[_-]?\d+$"
    r"|(sample|patient|subject|donor|tumou?r|normal|control|ctrl|case|healthy)[ _.-]?\d",
    re.IGNORECASE,
)
# Among the names of samples only: as features, these could be genes or measurements.
STATISTIC = re.compile(
    r"(sd|sem|stdev|standard deviation)$|(mean|average|median)[ _.(]|(.*[ _.-])?p[ _.-]?val(ue)?(?![a-z])",
    re.IGNORECASE,
)
# The test statistics of limma, edgeR and DESeq2, under a heading that shows the tool. B may be a sample.
TEST_COLUMNS = {"AveExpr": ("t", "B", "F"), "logCPM": ("LR", "F"), "baseMean": ("stat",)}

# A class may well be called "none" or "-", so fewer marks mean "unknown" there than among numbers.
UNKNOWN_MARKS = frozenset(
    {"", "na", "n/a", "nan", "?", "#n/a", "<na>", "null", "--", "'--", "[not available]", "[unknown]"}
)
MISSING_MARKS = UNKNOWN_MARKS | {"none", "-", ".", "nd", "n.d.", "n.a.", "missing"}
MISSING_MARKS |= {"undetermined", "undet", "undet.", "no ct", "no cq"}  # as qPCR instruments write


def role_of(name: str) -> Role | None:
    """What a column of this name holds, if it is not a measurement."""
    if not name or name in ("#", "No."):
        return "id"
    return _ROLES.get(key(name)) or ("id" if name[-1] in "dD" and _ENDS_IN_ID.search(name) else None)


def share_like(pattern: re.Pattern[str], names: Sequence[str]) -> float:
    """The share of names that match, judged on a few hundred of them."""
    probe = names[:: max(1, len(names) // 300)]
    return sum(bool(pattern.match(name)) for name in probe) / max(1, len(probe))
